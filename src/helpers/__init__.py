"""The library under the compendium's notebooks."""
