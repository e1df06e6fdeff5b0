"""The Python interface: scikit-learn estimators over `plsframe.calibration`."""
