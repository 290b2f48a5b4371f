"""The modal dialogs: choices, forms, the action palette, the help and the theme picker."""
