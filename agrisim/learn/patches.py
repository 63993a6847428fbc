"""Connected patches of a label, which stand in for plants where nothing tells those apart."""

import cv2
import numpy as np

from agrisim.frame import CROP, WEED


def patches(roles: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ids from 1 for the patches of crop and of weed in a label of roles, and each one's centre and role."""
    ids, centres, own_roles = np.zeros(roles.shape, np.int32), np.zeros((0, 2)), []
    for role in (CROP, WEED):
        mask = roles == role
        count, found, _, own = cv2.connectedComponentsWithStats(mask.view(np.uint8))
        np.add(found, len(centres), out=ids, where=mask)
        centres = np.vstack([centres, own[1:]])
        own_roles += [role] * (count - 1)
    return ids, centres, np.array(own_roles, np.uint8)
