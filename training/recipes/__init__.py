"""The table of recipes. They only describe their methods, so the web process can read them."""

from training.recipes import all_sky_cnn, finetune, gabor_gyro, googlenet, pca, radar_cnn, rain_mrf
from training.recipes.design import Recipe

RECIPES: dict[str, Recipe] = {
    recipe.key: recipe
    for recipe in (
        finetune.RECIPE,
        googlenet.RECIPE,
        gabor_gyro.RECIPE,
        all_sky_cnn.RECIPE,
        rain_mrf.RECIPE,
        radar_cnn.RECIPE,
        pca.KNN,
        pca.SVM,
    )
}
