"""What only ADK's models are told."""

NOT_SAVED = "Figures were not saved: the application has no artifact service."
NEXT_IS_EMPTY = "The next call gets a new, empty sandbox."
ONLY_IMAGES = "The user gets only images that are shown, as by plt.show()."
