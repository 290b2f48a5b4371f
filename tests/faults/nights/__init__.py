"""Faults in whole nights: several workers on a plan, while a clumsy agent errs and the operator uses git."""
