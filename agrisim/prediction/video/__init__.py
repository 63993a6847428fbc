"""Videos and ROS bags: following the ground, and counting each plant on it once."""
