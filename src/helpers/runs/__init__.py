"""Running notebooks: parameters, provenance, the regression check and the HTML report."""
