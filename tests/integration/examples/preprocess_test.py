"""examples/preprocess against NumPy."""

import numpy as np
from programs import ProgramTest

SIDE = 224


class PreprocessTest(ProgramTest):
    def test_crops_and_pads(self) -> None:
        generator = np.random.default_rng(0)
        for height, width in ((481, 640), (224, 224), (101, 300), (225, 30), (1, 1)):
            image = generator.integers(0, 256, (height, width, 3), np.uint8)
            np.save(self.folder / "image.npy", image)
            self.run_program("preprocess", "image.npy", "result.npy")

            # A window on a large black canvas. An odd row or column goes to the far side.
            canvas = np.pad(image, ((SIDE, SIDE), (SIDE, SIDE), (0, 0)))
            top, left = (SIDE + int((length - SIDE) / 2) for length in (height, width))
            window = canvas[top : top + SIDE, left : left + SIDE]
            scaled = (window / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
            expected = scaled.transpose(2, 0, 1).astype(np.float32)
            result = np.load(self.folder / "result.npy")
            np.testing.assert_allclose(result, expected, rtol=0, atol=1e-6, strict=True)

    def test_refuses_other_arrays(self) -> None:
        for cause, array in (
            ("(height, width, 3)", np.zeros((8, 8, 1), np.uint8)),
            ("and pixels", np.zeros((0, 5, 3), np.uint8)),
            ("(8, 8)", np.zeros((8, 8), np.uint8)),
            ("float32", np.zeros((8, 8, 3), np.float32)),
        ):
            np.save(self.folder / "image.npy", array)
            self.assert_refused(cause, "preprocess", "image.npy", "result.npy")
        self.assert_refused("usage", "preprocess", status=2)
