"""Tell Iris setosa from the other two species in Fisher's data. Needs scikit-learn and pandas."""

from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split

from perceptron import Perceptron

flowers, species = load_iris(return_X_y=True, as_frame=True)
train, test, train_labels, test_labels = train_test_split(flowers, species == 0, random_state=0)

model = Perceptron().fit(train, train_labels)

print(f"accuracy on {len(test)} unseen flowers: {model.score(test, test_labels):.2f}")
print("boundary:", model.boundary_)
