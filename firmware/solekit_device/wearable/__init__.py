"""What a worn board does: sample the cells, measure steps, give cues, and keep a log."""
