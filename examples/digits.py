"""Ten neurons read handwritten digits (Alpaydin and Kaynak's data). Needs scikit-learn."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from perceptron import OneVsRest, Perceptron

images, digits = load_digits(return_X_y=True)
train, test, train_labels, test_labels = train_test_split(images, digits, random_state=0)

model = OneVsRest(Perceptron(standardize=True, shuffle=True, keep="average"))
model.fit(train, train_labels)

print(f"accuracy on {len(test)} unseen images: {model.score(test, test_labels):.2f}")
