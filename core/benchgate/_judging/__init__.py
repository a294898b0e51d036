"""From two scorecards and the user's rules to a verdict."""
