"""How the dataset is made from English SQuAD: translate it, then find each answer again."""
