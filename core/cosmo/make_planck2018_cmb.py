"""Prints planck2018_cmb.inc, the lensed primary CMB that a Telescope sees. Needs camb."""

import camb
from make_planck2018_power import planck2018

STEP = 20
LAST_ELL = 12_000


def main() -> None:
    params = planck2018()
    params.InitPower.As = 2.100549e-9
    params.Reion.set_tau(0.0543)
    params.set_for_lmax(LAST_ELL + 1000, lens_potential_accuracy=8)
    params.NonLinear = camb.model.NonLinear_lens
    spectra = camb.get_results(params).get_lensed_scalar_cls(LAST_ELL, CMB_unit="muK")
    print(f"// Made by make_planck2018_cmb.py with CAMB {camb.__version__}.")
    print("// ℓ, and the lensed temperature's ℓ(ℓ+1)C_ℓ/2π in µK².")
    for ell in [2, 5, 10, *range(STEP, 4000, STEP), *range(4000, LAST_ELL + 1, 10 * STEP)]:
        print(f"{{{ell}, {spectra[ell, 0]:.4e}}},")


if __name__ == "__main__":
    main()
