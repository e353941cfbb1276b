"""What `panel serve` runs."""

from explorer.lessons import read_lessons
from explorer.workbench.page import new_page

new_page(None, read_lessons()).servable()
