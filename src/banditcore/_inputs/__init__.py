"""Reading what users pass, in the forms that the binding's fast paths do not take."""
