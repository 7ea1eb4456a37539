"""The default method: a linear SVM that is fitted in the dual, and follows changes by dual steps."""
