"""An insole's centre of pressure (CoP) in the motion-capture frame."""
