from lanes.model.review import LineComment, Review


def test_two_reviews_become_one_without_a_text_lost_or_said_twice():
    half, whole, other = (LineComment("a.py", 1, text) for text in ("Half", "Half a thought", "Another"))
    elsewhere = LineComment("b.py", 1, "Half")

    assert Review("Go on", (whole,)).with_earlier(Review("Go", (half, other, elsewhere))) == Review(
        "Go on", (other, elsewhere, whole)
    )
    assert Review("Two").with_earlier(Review("One")).note == "One\n\nTwo"
    assert Review().with_earlier(Review("One", (half,))) == Review("One", (half,))
