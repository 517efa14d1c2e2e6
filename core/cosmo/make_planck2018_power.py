"""Prints planck2018_power.inc, the table behind LinearPower::Planck2018. Needs camb."""

import camb

H = 0.673212
OMEGA_M = 0.315823
OMEGA_B = 0.049387


def planck2018() -> camb.CAMBparams:
    return camb.set_params(
        H0=100 * H,
        ombh2=OMEGA_B * H**2,
        omch2=(OMEGA_M - OMEGA_B) * H**2,
        mnu=0,
        num_massive_neutrinos=0,
        YHe=0.245401,
        TCMB=2.7255,
        ns=0.96605,
    )


def main() -> None:
    params = planck2018()
    params.set_matter_power(redshifts=[0.0], kmax=100.0, k_per_logint=40)
    results = camb.get_results(params)
    wavenumbers, _, power = results.get_matter_power_spectrum(minkh=1e-4, maxkh=1e2, npoints=481)
    print(f"// Made by make_planck2018_power.py with CAMB {camb.__version__}.")
    print("// k in h/Mpc, and the linear P(k) at z = 0 in (Mpc/h)³ before it is scaled to σ8.")
    for k, p in zip(wavenumbers, power[0], strict=True):
        print(f"{{{k:.6e}, {p:.6e}}},")


if __name__ == "__main__":
    main()
