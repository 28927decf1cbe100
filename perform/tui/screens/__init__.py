"""The two main screens, and the dialogs that open over them."""
