"""The augmentation study of Schranz et al. 2024. Start at `solekit.study.run.run_study`."""
