"""Views: functions that turn each type of value into a figure."""
