// PCL's SHOT on every point, as a function that ctypes can call.
#include <algorithm>

#include <pcl/features/shot_omp.h>
#include <pcl/point_types.h>

// `oriented` holds `count` rows of position and normal; `result` takes 352 floats for each.
extern "C" void pcl_shot(const float* oriented, int count, double radius, int threads, float* result) {
  auto points = pcl::make_shared<pcl::PointCloud<pcl::PointXYZ>>();
  auto normals = pcl::make_shared<pcl::PointCloud<pcl::Normal>>();
  for (const float* row = oriented; row < oriented + 6 * count; row += 6) {
    points->emplace_back(row[0], row[1], row[2]);
    normals->emplace_back(row[3], row[4], row[5]);
  }

  pcl::SHOTEstimationOMP<pcl::PointXYZ, pcl::Normal, pcl::SHOT352> estimation(threads);
  estimation.setInputCloud(points);
  estimation.setInputNormals(normals);
  estimation.setRadiusSearch(radius);
  pcl::PointCloud<pcl::SHOT352> descriptors;
  estimation.compute(descriptors);
  for (const auto& each : descriptors) result = std::copy_n(each.descriptor, 352, result);
}
