"""Candidate lemmas of an Estonian word, keeping "without" and degree apart."""

import re

from .dictionaries import look_up

_CASE_ENDINGS = ("sse", "st", "le", "lt", "ks", "ni", "na", "ga", "s", "l", "t", "d")
# The dictionary files the plural pronouns under the singular ones, and this superlative under its positive.
_OWN_LEMMAS = {
    form: forms.split()[0]
    for forms in (
        "meie me meid meil meile meilt meis meisse meist meiega meiks",
        "teie te teid teil teile teilt teis teisse teiega teiks",
        "nemad nad",
        "pikim pikima",
    )
    for form in forms.split()
}
_DEGREE = re.compile(r"(.+?m)(?:a(?:[dtsl]|sse|st|le|lt|ks|ni|na|ga|te\w*)?|ai\w*|i\w*)?")


def estonian_lemmas(spelling: str, form: str) -> set[str]:
    """Return the lemmas that the word may have. `form` is `spelling` in lower case."""
    from simplemma import lemmatize

    if form in _OWN_LEMMAS:
        return {_OWN_LEMMAS[form]}
    if form.startswith("pol") and "olema" in look_up(form, "et"):
        return {"ei olema"}
    lemmas = {lemmatize(key, "et").lower() for key in (form, form.capitalize())}
    if form.endswith("mata") or (form.endswith("ta") and look_up(form[:-2] + "ga", "et") & lemmas):
        return set()  # the abessive negates: rahata is "without money"
    if (degree := _DEGREE.fullmatch(form)) and look_up(degree[1] + "aks", "et") & lemmas:
        lemmas = {lemma if lemma.startswith(degree[1]) or lemma.endswith("ma") else degree[1] for lemma in lemmas}
    if spelling[0].isupper() and not spelling.isupper():
        lemmas |= _name_stems(form)
    return lemmas


def _name_stems(form: str) -> set[str]:
    """Strip a case ending, then the vowel that joins it to a name in a consonant: Smith, Smithi, Smithile."""
    genitives = {form} | {form.removesuffix(ending) for ending in _CASE_ENDINGS}
    genitives = {stem for stem in genitives if len(stem) > 2 and stem[-1] in "aeiouy"}
    return genitives | {stem[:-1] for stem in genitives if stem[-1] == "i" and len(stem) > 3}
