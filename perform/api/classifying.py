from perform.api.cross_classifying import cross_classify as cross_classify
