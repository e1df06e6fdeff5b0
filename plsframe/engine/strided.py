"""Some rows or columns of a memory-mapped file, which may be far too large to copy."""

from plsframe.engine.dense import Dense
from plsframe.protocols import Array


class Strided(Dense):
    """Read across its gaps. Kernels are slower so, which is why `Dense` would close them."""

    def __init__(self, X: Array) -> None:
        super().__init__(X[:1])
        self.X = X.view(self.X.dtype)
        self.X.setflags(write=False)
        self.by_row = abs(X.strides[1]) <= abs(X.strides[0])
        self.lines = self.X if self.by_row else self.X.T
        self.shape, self.small = X.shape, False
