"""The numbers that the VAE paper and the GAN paper print."""

from typing import NamedTuple


class TableRow(NamedTuple):
    """A row of the VAE supplement's Table 1 or 2, at λ = n / `n_over_lam`. `kl` is already divided by λ."""

    n_over_lam: float
    true_risk: float
    empirical: float
    kl: float
    exponential_moment: float
    total: float


class VaeTable(NamedTuple):
    """One table of the VAE paper's supplement: Theorem 4.3 on one dataset, with a row for each λ."""

    name: str
    dataset: str
    average_distance: float
    rows: tuple[TableRow, ...]


TABLE_N = 20_000
VAE_TABLES = (
    VaeTable(
        "Table 1",
        "two-gaussians",
        10.67,
        (
            TableRow(0.01, 0.1107, 0.1110, 0.0192, 89.00, 99.80),
            TableRow(0.025, 0.1228, 0.1237, 0.0505, 35.60, 46.45),
            TableRow(0.05, 0.1299, 0.1299, 0.1010, 17.80, 28.70),
            TableRow(0.075, 0.1388, 0.1403, 0.1511, 11.867, 22.83),
            TableRow(0.1, 0.1425, 0.1436, 0.2003, 8.900, 19.92),
            TableRow(0.25, 0.1707, 0.1732, 0.4883, 3.560, 14.89),
            TableRow(0.5, 0.2120, 0.2162, 0.9602, 1.780, 13.63),
            TableRow(0.75, 0.2718, 0.2725, 1.4122, 1.1868, 13.54),
            TableRow(1, 0.3586, 0.3596, 1.8593, 0.8901, 13.78),
        ),
    ),
    VaeTable(
        "Table 2",
        "circle",
        15.2,
        (
            TableRow(0.01, 0.095, 0.0959, 0.0197, 180.50, 195.81),
            TableRow(0.025, 0.1354, 0.1362, 0.0525, 72.20, 87.59),
            TableRow(0.05, 0.1785, 0.1783, 0.1058, 36.10, 51.58),
            TableRow(0.075, 0.2005, 0.2020, 0.1587, 24.07, 39.63),
            TableRow(0.1, 0.2245, 0.2247, 0.2117, 18.05, 33.69),
            TableRow(0.25, 0.3498, 0.3486, 0.5160, 7.220, 23.28),
            TableRow(0.5, 0.5026, 0.4940, 0.9997, 3.610, 20.30),
            TableRow(0.75, 0.6171, 0.6154, 1.4691, 2.406, 19.691),
            TableRow(1, 0.7513, 0.7499, 1.9314, 1.805, 19.686),
        ),
    ),
)

# The GAN paper plots its Figures 1 and 2 against these, and prints none of their values.
GAN_SIGMA0 = (1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1)
# Its Table 1: FID on MNIST, by σ₀.
GAN_MNIST_FID = {1e-7: 113.16, 1e-6: 106.59, 1e-5: 111.15, 1e-4: 107.54, 1e-3: 112.51, 1e-2: 189.30}
