"""Cosine scoring: the usual baseline for embeddings."""

from sklearn.preprocessing import normalize

from spkid.svm import Array, Backend, speaker_means


class Cosine(Backend):
    """Scores a vector by its cosine with the mean direction of each speaker's vectors."""

    learns = False
    centred = False

    def model_vectors(self, X: Array, y: Array) -> Array:
        directions = self.test_vectors(X)
        return self.test_vectors(speaker_means(directions, y)[0]).astype(directions.dtype)

    def test_vectors(self, X: Array) -> Array:
        directions: Array = normalize(X)
        return directions
