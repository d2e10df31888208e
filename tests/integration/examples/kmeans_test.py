"""examples/kmeans against NumPy."""

import numpy as np
from numpy.typing import NDArray
from programs import ProgramTest


class KMeansTest(ProgramTest):
    def cluster(self, points: NDArray[np.float64], count: int) -> NDArray[np.int64]:
        np.save(self.folder / "points.npy", points)
        output, _ = self.run_program("kmeans", "points.npy", count, "labels.npy")
        self.assertIn("Settled", output)
        labels: NDArray[np.int64] = np.load(self.folder / "labels.npy")
        return labels

    def test_ends_with_each_point_nearest_to_its_own_mean(self) -> None:
        generator = np.random.default_rng(0)
        for shape, count in (((3000, 2), 7), ((2000, 37), 20)):
            points = generator.normal(size=shape)
            labels = self.cluster(points, count)
            means = np.stack([points[labels == label].mean(0) for label in range(count)])
            distances = ((points[:, None] - means) ** 2).sum(-1)
            own = distances[np.arange(len(points)), labels]
            np.testing.assert_allclose(own, distances.min(1), rtol=1e-5)

    def test_finds_planted_clusters_without_storing_the_differences(self) -> None:
        generator = np.random.default_rng(1)
        planted = generator.integers(0, 64, 20_000)
        noise = generator.normal(scale=0.001, size=(20_000, 128))
        labels = self.cluster(generator.normal(size=(64, 128))[planted] + noise, 64)
        self.assertEqual(len(set(labels)), 64)
        self.assertEqual(len(set(zip(labels, planted, strict=True))), 64)
        # The points take 20 MB, and their differences from the centres would take 1,310.
        self.assertLess(self.peak_megabytes("kmeans", "points.npy", 64, "labels.npy"), 100)

    def test_separates_clusters_far_from_the_origin(self) -> None:
        noise = np.random.default_rng(2).normal(size=(150, 1))
        labels = self.cluster(1.7e9 + np.repeat([[0], [20], [40]], 50, 0) + noise, 3)
        np.testing.assert_array_equal(np.bincount(labels), [50, 50, 50])

    def test_takes_fewer_distinct_points_than_clusters(self) -> None:
        labels = self.cluster(np.array([[0.0], [1.0], [0.0], [1.0]]), 4)
        np.testing.assert_array_equal(labels == labels[0], [True, False, True, False])

    def test_refuses_what_it_cannot_cluster(self) -> None:
        np.save(self.folder / "few.npy", np.zeros((2, 3)))
        np.save(self.folder / "nan.npy", np.full((4, 3), np.nan))
        self.assert_refused("no fewer than the clusters", "kmeans", "few.npy", 3, "labels.npy")
        self.assert_refused("finite", "kmeans", "nan.npy", 3, "labels.npy")
        self.assert_refused("usage", "kmeans", "few.npy", "2x", "labels.npy", status=2)
