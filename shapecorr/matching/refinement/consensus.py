VOTERS = 512


def agreed_places(view, whole, beliefs, scale):
    return beliefs.argmax(axis=1)
