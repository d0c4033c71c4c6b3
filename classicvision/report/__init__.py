"""The leaderboard and the HTML page."""
