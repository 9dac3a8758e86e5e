"""The table of models. Nothing outside this folder knows one from another."""

from neurosc.models.bcm import Bcm
from neurosc.models.custom import Custom
from neurosc.models.interface import Model
from neurosc.models.ring import Ring

MODELS: dict[str, Model] = {model.name: model for model in (Ring(), Bcm(), Custom())}
