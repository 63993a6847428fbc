"""From photos, video and orthomosaics to masks and plants."""
