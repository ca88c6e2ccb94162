"""The committee pack: many models' workbooks on a few pages."""
