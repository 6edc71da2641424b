"""Operations on point clouds: splitting bed from objects, registration."""
