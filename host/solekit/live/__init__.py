"""`solekit live`. A board or a replay tells a `Monitor`, whose `Feed` the views read."""
