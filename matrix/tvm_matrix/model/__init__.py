"""This package holds the project's words, as frozen types."""

from tvm_matrix.model.builds import *
from tvm_matrix.model.cases import *
from tvm_matrix.model.findings import *
from tvm_matrix.model.grid_points import *
from tvm_matrix.model.observations import *
from tvm_matrix.model.programs import *
from tvm_matrix.model.reasons import *
from tvm_matrix.model.remedies import *
from tvm_matrix.model.rows import *
from tvm_matrix.model.saved_files import *
from tvm_matrix.model.scripts import *
from tvm_matrix.model.simulation import *
from tvm_matrix.model.suites import *
from tvm_matrix.model.targets import *
from tvm_matrix.model.timings import *
from tvm_matrix.model.verdicts import *
from tvm_matrix.model.words import *
