"""Scientific programs in NumPy, with their inputs. Each works in place on its arrays."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = Callable[..., None]

RANDOM = np.random.default_rng(7)


@dataclass
class Program:
    """`function` takes the number of steps, and then arrays with these first values."""

    function: Function
    steps: int
    arrays: tuple[Array, ...]


PROGRAMS: dict[str, Program] = {}


def program(*arrays: Array, steps: int = 0) -> Callable[[Function], Function]:
    def register(function: Function) -> Function:
        PROGRAMS[function.__name__] = Program(function, steps, arrays)
        return function

    return register


def uniform(*shape: int) -> Array:
    return RANDOM.random(shape)


def positive_definite(size: int) -> Array:
    noise = uniform(size, size)
    matrix: Array = noise + noise.T + 2 * size * np.eye(size)
    return matrix


@program(uniform(5000), uniform(5000), steps=400)
def wave(steps: int, old: Array, now: Array) -> None:
    """A vibrating string, by leapfrog steps."""
    for _ in range(steps):
        curvature = now[:-2] - 2 * now[1:-1] + now[2:]
        old[1:-1] = 2 * now[1:-1] - old[1:-1] + 0.25 * curvature
        old, now = now, old


@program(uniform(110, 130), uniform(110, 130), uniform(110, 130), steps=50)
def maxwell(steps: int, ex: Array, ey: Array, hz: Array) -> None:
    """An electromagnetic wave on a staggered grid."""
    for step in range(steps):
        ey[0] = math.sin(0.1 * step)
        ey[1:] -= 0.5 * (hz[1:] - hz[:-1])
        ex[:, 1:] -= 0.5 * (hz[:, 1:] - hz[:, :-1])
        hz[:-1, :-1] -= 0.5 * (ex[:-1, 1:] - ex[:-1, :-1] + ey[1:, :-1] - ey[:-1, :-1])


@program(*uniform(2, 36, 36, 36).astype(np.float32), steps=30)
def poisson(steps: int, source: Array, u: Array) -> None:
    """Jacobi's relaxation in a cube, in place."""
    for _ in range(steps):
        neighbours = (
            u[:-2, 1:-1, 1:-1]
            + u[2:, 1:-1, 1:-1]
            + u[1:-1, :-2, 1:-1]
            + u[1:-1, 2:, 1:-1]
            + u[1:-1, 1:-1, :-2]
            + u[1:-1, 1:-1, 2:]
        )
        u[1:-1, 1:-1, 1:-1] = (neighbours + source[1:-1, 1:-1, 1:-1]) / 6


@program((uniform(300, 300) < 0.3).astype(np.uint8), steps=40)
def life(steps: int, cells: Array) -> None:
    """Conway's game, on bytes."""
    for _ in range(steps):
        columns = cells[:-2] + cells[1:-1] + cells[2:]
        block = columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:]
        inside = cells[1:-1, 1:-1]
        inside[...] = (block == 3) | ((block == 4) & (inside == 1))


@program(uniform(700, 90), uniform(700, 90) + 3, uniform(700, 90))
def tridiagonal(_steps: int, off: Array, diagonal: Array, x: Array) -> None:
    """Solves a symmetric system in each row, by sweeping the columns."""
    for j in range(1, x.shape[1]):
        factor = off[:, j] / diagonal[:, j - 1]
        diagonal[:, j] -= factor * off[:, j]
        x[:, j] -= factor * x[:, j - 1]
    x[:, -1] /= diagonal[:, -1]
    for j in reversed(range(x.shape[1] - 1)):
        x[:, j] = (x[:, j] - off[:, j + 1] * x[:, j + 1]) / diagonal[:, j]


@program(positive_definite(100))
def cholesky(_steps: int, a: Array) -> None:
    """A small dot product for each element of the lower triangle."""
    for i in range(len(a)):
        for j in range(i + 1):
            rest = a[i, j] - a[i, :j] @ a[j, :j]
            a[i, j] = rest / a[j, j] if j < i else math.sqrt(rest)


@program(uniform(90, 70))
def gram_schmidt(_steps: int, a: Array) -> None:
    """Makes the columns orthonormal, a pair at a time."""
    for k in range(a.shape[1]):
        q = a[:, k]
        q /= math.sqrt(q @ q)
        for j in range(k + 1, a.shape[1]):
            a[:, j] -= q * (q @ a[:, j])


@program(positive_definite(170))
def elimination(_steps: int, a: Array) -> None:
    """An LU factorisation, by subtracting outer products."""
    for k in range(len(a)):
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= a[k + 1 :, k, None] * a[k, k + 1 :]


@program(RANDOM.integers(1, 1000, (210, 210), np.int32))
def shortest_paths(_steps: int, d: Array) -> None:
    """Floyd and Warshall's algorithm."""
    for k in range(len(d)):
        d[...] = np.minimum(d, d[:, k, None] + d[k])


@program(uniform(150), uniform(2, 150), uniform(2, 150), steps=20)
def gravity(steps: int, mass: Array, position: Array, velocity: Array) -> None:
    """Bodies in a plane, each pulled by all the others."""
    for _ in range(steps):
        dx = position[0] - position[0, :, None]
        dy = position[1] - position[1, :, None]
        squared = dx * dx + dy * dy + 0.01
        pull = mass / (squared * np.sqrt(squared))
        velocity[0] += 0.001 * (dx * pull).sum(1)
        velocity[1] += 0.001 * (dy * pull).sum(1)
        position += 0.001 * velocity


@program(uniform(900), np.zeros(900), steps=100)
def conjugate_gradient(steps: int, residual: Array, x: Array) -> None:
    """Solves a system of second differences."""
    direction = residual.copy()
    size = residual @ residual
    for _ in range(steps):
        image = 2.01 * direction
        image[1:] -= direction[:-1]
        image[:-1] -= direction[1:]
        length = size / (direction @ image)
        x += length * direction
        residual -= length * image
        previous, size = size, residual @ residual
        direction[...] = residual + size / previous * direction


@program(0.5 / np.arange(1, 801), np.zeros(800))
def levinson(_steps: int, correlation: Array, coefficients: Array) -> None:
    """Fits an autoregressive filter, with slices that grow and are reversed."""
    error = 1.0
    for k in range(len(coefficients)):
        known = coefficients[:k]
        reflection = -(correlation[k] + (correlation[:k] * known[::-1]).sum()) / error
        known += reflection * known[::-1]
        coefficients[k] = reflection
        error *= 1 - reflection * reflection


@program(uniform(1500, 60) - 0.5, uniform(1500).round(), np.zeros(60), steps=25)
def logistic_regression(steps: int, x: Array, labels: Array, weights: Array) -> None:
    """Gradient descent."""
    for _ in range(steps):
        chances = 1 / (1 + np.exp(-(x @ weights)))
        weights -= 0.001 * ((chances - labels) @ x)
