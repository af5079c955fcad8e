"""One class surrounds the other, so no line splits them. Needs the `separability` extra."""

from perceptron import Perceptron, separability

ring = [[3, 0], [2, 2], [0, 3], [-2, 2], [-3, 0], [-2, -2], [0, -3], [2, -2]]
centre = [[0.5, 0.2], [-0.4, 0.5], [0.1, -0.6]]
points = ring + centre
labels = ["outer"] * len(ring) + ["inner"] * len(centre)

answer = separability(points, labels)
print(answer)
for row in answer.conflict or ():
    print(" ", points[row], labels[row])

# A new feature, the squared distance from the origin, makes a threshold enough.
distances = [[x * x + y * y] for x, y in points]
print("accuracy by distance:", Perceptron().fit(distances, labels).score(distances, labels))
