"""Each release's Python names, and what a program's use of them comes to. docs/names.md explains it."""

from tvm_matrix.names.builds import names_of
from tvm_matrix.names.differences import NameChange, NameChanges, changes
from tvm_matrix.names.inventory import Inventory
from tvm_matrix.names.lacked import lacked
from tvm_matrix.names.porting import port
from tvm_matrix.names.replacements import Replacement, replacement
from tvm_matrix.names.requirements import RequirementChange
from tvm_matrix.names.scan import Missing, scan_source
from tvm_matrix.names.shipped import ever_existed, having, releases

__all__ = [
    "Inventory",
    "Missing",
    "NameChange",
    "NameChanges",
    "Replacement",
    "RequirementChange",
    "changes",
    "ever_existed",
    "having",
    "lacked",
    "names_of",
    "port",
    "releases",
    "replacement",
    "scan_source",
]
