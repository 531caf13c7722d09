"""What changed between two sets of results: changes, their confirmation, the gate, waivers and notes."""
