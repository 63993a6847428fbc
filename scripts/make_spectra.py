"""Tabulate PROSPECT-D (Féret et al. 2017) into assets/spectra/leaves.csv. Needs `pip install xleaf`."""

import numpy as np
import xleaf

from agrisim.scene.spectra import ANTHOCYANIN, CHLOROPHYLL, LEAF_TABLE, WAVELENGTHS

rows = []
for chlorophyll in CHLOROPHYLL:
    for anthocyanin in ANTHOCYANIN:
        # Carotenoids outlast chlorophyll, which is why old leaves turn yellow.
        spectra = xleaf.simulate_leaf(
            chl=chlorophyll,
            car=3.5 + chlorophyll / 7,
            antho=anthocyanin,
            ewt=0.02,
            lma=0.005,
            N=1.5,
            transmittance=True,
        )
        for transmitted, spectrum in enumerate(spectra):
            rows.append([chlorophyll, anthocyanin, transmitted, *spectrum[WAVELENGTHS - 400].round(4)])

header = ",".join(["chlorophyll", "anthocyanin", "transmitted", *map(str, WAVELENGTHS)])
np.savetxt(LEAF_TABLE, rows, fmt="%g", delimiter=",", header=header, comments="")
