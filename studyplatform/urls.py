from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from studyplatform import views

urlpatterns = [
    path("", include("evaluation.rater_site.urls")),  # First, since most requests are theirs.
    path("", RedirectView.as_view(pattern_name="home")),
    path("healthz", views.health, name="health"),
    path("signin/", views.SignIn.as_view(), name="signin"),
    path("admin/", include("evaluation.admin.urls")),
    path("admin/", admin.site.urls),
]
