"""What follows from a tree alone: the proof, the rules and the regions."""
