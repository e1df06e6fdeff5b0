"""asv tracks plsframe's time and peak memory on every case."""

from contextlib import ExitStack

from .cases import CASES


class Cases:
    params = (list(CASES),)
    param_names = ("case",)
    timeout = 300

    def setup(self, name):
        self.stack = ExitStack()
        self.run = self.stack.enter_context(CASES[name]()).ours
        self.run()

    def teardown(self, name):
        self.stack.close()

    def time_case(self, name):
        self.run()

    def peakmem_case(self, name):
        self.run()
