def pick(text):
    return text.split()[-1]
