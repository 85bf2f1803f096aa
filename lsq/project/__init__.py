"""All that a user has chosen, as one frozen record, and its forms as a link and as a file."""
