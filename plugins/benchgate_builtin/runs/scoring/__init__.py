"""Score cases against a subject, in whichever process an executor chooses."""
