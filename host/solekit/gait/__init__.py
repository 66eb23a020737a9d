"""What runners and clinicians measure in each step: timing, load and symmetry."""
