"""The foot strike angle from an IMU on the shoe. `meter` has the method; the rest serve it."""
