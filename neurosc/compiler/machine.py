"""From LLVM's assembly to a function in memory, by way of a cache in the user's folder.

A cached file is named by a hash of the very assembly that it was made from, of the processor and of
the compiler. So it cannot be stale, nor meant for another machine. A checksum shows damage.
"""

import hashlib
import logging
import os
import threading
import uuid
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite
import llvmlite.binding as llvm
from platformdirs import user_cache_path

from neurosc.errors import UsageError

_log = logging.getLogger(__name__)
_lock = threading.RLock()  # LLVM's global context takes one thread at a time
_libraries: list[Any] = []  # kept for good, since a function lives only as long as its library
_CHECKSUM = hashlib.sha256().digest_size
# Each with a feature that the level before it lacks.
_X86_LEVELS = {
    "x86-64": "sse2",
    "x86-64-v2": "sse4.2",
    "x86-64-v3": "avx2",
    "x86-64-v4": "avx512vl",
}


@dataclass(frozen=True)
class Processor:
    triple: str
    name: str
    features: str

    @property
    def register(self) -> int:
        """Numbers in a vector. Narrower registers split it, which hides their waits."""
        return 8 if "+avx512f" in self.features or self.name == "x86-64-v4" else 4


@cache
def host() -> Processor:
    """NEUROSC_CPU names an older processor to compile for, such as x86-64-v3 for AVX2."""
    triple, features = llvm.get_process_triple(), llvm.get_host_cpu_features()
    if not (name := os.environ.get("NEUROSC_CPU")):
        return Processor(triple, llvm.get_host_cpu_name(), features.flatten())
    # LLVM ends the process on a name that it does not know, and so does code for a newer processor.
    usable = [level for level, feature in _X86_LEVELS.items() if features.get(feature)]
    if name not in (usable := usable or ["generic"]):
        raise UsageError(f"NEUROSC_CPU is {name}. Unset it, or choose from {', '.join(usable)}.")
    return Processor(triple, name, "")


@cache
def _target_machine(processor: Processor) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(processor.triple).create_target_machine(
        processor.name, processor.features, opt=2, reloc="pic", codemodel="small"
    )


def object_code(assembly: str, processor: Processor) -> bytes:
    with _lock:
        machine = _target_machine(processor)
        module = llvm.parse_assembly(assembly)
        module.triple, module.data_layout = processor.triple, str(machine.target_data)
        module.verify()
        # The generator has done the rest itself, and LLVM's whole pipeline is slow on long code.
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_aggressive_dce_pass()
        passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
        return machine.emit_object(module)


@cache
def _say_once(message: str) -> None:
    _log.info(message)


def _cached_object_code(assembly: str, processor: Processor) -> bytes:
    # This file's own text covers the passes and options above.
    shaping = assembly, processor, llvmlite.__version__, llvm.llvm_version_info
    key = hashlib.sha256(repr(shaping).encode() + Path(__file__).read_bytes()).hexdigest()
    folder = Path(os.environ.get("NEUROSC_CACHE") or user_cache_path("neurosc"))
    path = folder / f"{key}.kernel"

    def checksum(code: bytes) -> bytes:
        return hashlib.sha256(key.encode() + code).digest()

    with suppress(OSError):
        stored = path.read_bytes()
        if stored[:_CHECKSUM] == checksum(stored[_CHECKSUM:]):
            return stored[_CHECKSUM:]
    code, partial = object_code(assembly, processor), folder / f".{uuid.uuid4().hex}.tmp"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(checksum(code) + code)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        _say_once(
            f"Cannot write to {folder} ({error.strerror}), so every run compiles. "
            "Set NEUROSC_CACHE to another folder."
        )
    return code


@cache
def _linker() -> Any:
    return llvm.create_lljit_compiler(_target_machine(host()), use_jit_link=False)


@cache
def _linked(assembly: str, name: str, processor: Processor) -> Any:
    library = llvm.JITLibraryBuilder().add_object_img(_cached_object_code(assembly, processor))
    library.add_current_process().export_symbol(name)
    _libraries.append(library.link(_linker(), f"kernel{len(_libraries)}"))
    return _libraries[-1]


def address_of(assembly: str, name: str, processor: Processor | None = None) -> int:
    """The processor is this one, or an older one of its family."""
    with _lock:
        return _linked(assembly, name, processor or host())[name]
